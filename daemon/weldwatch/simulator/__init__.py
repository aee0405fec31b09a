"""A seeded simulator of weld radiographs: thickness first, then attenuation, blur, grain and tone curve."""

from weldwatch.simulator.camera import photograph
from weldwatch.simulator.film import SimulatedFilm, TrueFlaw, simulate_film

__all__ = ["SimulatedFilm", "TrueFlaw", "photograph", "simulate_film"]
