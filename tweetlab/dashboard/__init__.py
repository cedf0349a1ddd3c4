"""Live statistics as a web page, served by Bokeh."""
