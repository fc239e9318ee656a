"""Model folders, their prompts, and the bundled adapters."""
