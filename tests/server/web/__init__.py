"""The web page. This is a package so that its tests can share one referee."""
