"""Published methods: ARACNE, CLR and MRNET, oriented as by Olsen et al. 2009."""
