[M2] (glidefield 0.2.0)
#R Mine
#@ @RULE Mine
#@ @TABLE
#@ n_states:4
#@ neighborhood:oneDimensional
#@ symmetries:none
#@ 1,0,0,2
1 0 0 1 2
1 0 0 3 0
2 0 0 1 2
3 0 0 3 0
4 0 0 4 0
5 0 0 5 0
6 0 0 6 0
7 0 7 0 0
