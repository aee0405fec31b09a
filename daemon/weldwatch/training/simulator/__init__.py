"""A seeded simulator of weld radiographs: thickness first, then attenuation, blur, grain and tone curve."""

from weldwatch.training.simulator.camera import photograph
from weldwatch.training.simulator.film import SimulatedFilm, TrueFlaw, simulate_film

__all__ = ["SimulatedFilm", "TrueFlaw", "photograph", "simulate_film"]
