"""Turn stored bytes into the one post schema. Only this package interprets a payload."""
