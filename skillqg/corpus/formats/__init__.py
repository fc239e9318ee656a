"""One file a format. Tables give rows; documents give headings and paragraphs."""
