"""A design as its CAD files give it, and where that lies in a golden image."""
