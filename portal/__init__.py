"""Settings, routes, the wiring between gates, the command line and the demo."""
