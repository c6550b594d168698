"""Jobs for programs that others wrote. Each is a server, and runs in an environment of its own."""
