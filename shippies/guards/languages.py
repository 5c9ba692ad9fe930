from shippies.languages import is_code

__all__ = ["is_code"]
