"""The ways in: the Python interface, the commands, the server, and the clients of Kafka and of feeds."""
