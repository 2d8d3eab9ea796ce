spring:
  kafka:
    bootstrap-servers: localhost:9092
    consumer:
      group-id: billing
      heartbeat-interval: 5s
      properties:
        session.timeout.ms: 10000
