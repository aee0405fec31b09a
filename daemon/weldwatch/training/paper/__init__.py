"""The recipe of Palma-Ramírez et al., as published."""
