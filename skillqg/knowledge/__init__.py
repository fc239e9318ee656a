"""Knowledge that goes beside a passage: elicited from GPT-2, or matched in ConceptNet."""
