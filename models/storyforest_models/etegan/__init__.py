"""ETEGAN, the trigger tagger with graph attention and a CRF. It is the default for Chinese."""
