"""Stories: which one an event belongs to, and where it hangs in that story's tree."""
