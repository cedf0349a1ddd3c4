"""Where collected records are kept: rolling files on disk or in S3, or a Kafka topic."""
