[M2] (glidefield 0.2.0)
#R Mine
#@ @RULE Mine
#@ @TABLE
#@ n_states:4
#@ neighborhood:oneDimensional
#@ symmetries:none
#@ 1,0,0,2
