[M2] (glidefield 0.1.0)
#R B36/S23:P40,30
#G 7
#N Flyer
#C A glider on its way.
#C
#C Süd-Ost
#C:glidefield/1 board=40x30 border=follow
