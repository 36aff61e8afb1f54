"""The Faust agents: thin shells that carry Kafka's messages to and from the product's two steps."""
