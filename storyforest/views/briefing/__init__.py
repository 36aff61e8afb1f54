"""The briefing: what is new in a search since a time, or since an earlier briefing.

Start with `compilation.briefing_of`. `period` holds what may be asked, `cursor` what earlier briefings have
told, `schemas` the result, and `markdown` its text.
"""
