"""Mediation. The folder is not called so, because importing it would hide `cn.mediation`."""
