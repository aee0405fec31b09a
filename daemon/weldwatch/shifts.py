"""Shift arithmetic. Shifts are half-open UTC intervals."""
