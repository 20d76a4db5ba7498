"""The JSON API, one file a tab of the page. docs/web.md is its reference."""
