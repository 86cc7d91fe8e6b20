[M2] (glidefield 0.1.0)
#R B36/S23:P40,30
#G 7
#N Flyer
#C A glider on its way.
#C
#C Süd-Ost
#C:glidefield/1 board=40x30 border=follow
$$$$$$$*$
4 0 0 1 0
5 0 0 2 0
6 0 0 3 0
.**$**$
4 5 0 0 0
5 6 0 0 0
6 7 0 0 0
7 0 4 0 8
