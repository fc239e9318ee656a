"""The pipeline as a Ray Serve application, with its HTTP API and web page."""
