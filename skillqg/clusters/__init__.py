"""Sending a command to a Ray cluster, and a local cluster to try that on."""
