"""What happens when a result, a decision or a weld log arrives: load, assess, save."""
