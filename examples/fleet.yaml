# kafka-rebalance monitor --fleet examples/fleet.yaml
# Any text can be ${env:NAME}. A receiver's URL is a secret, so keep it out of this file.

# Where people reach monitor's page. Alerts link to it.
pageUrl: https://kafka-rebalance.example.com

clusters:
  prod:
    bootstrapServers: kafka-1.example.com:9092,kafka-2.example.com:9092
    # For TLS or a login, name Kafka's client properties. The path is relative to this file.
    # commandConfig: prod.properties
  staging:
    bootstrapServers: kafka.staging.example.com:9092

# Every entry that matches a group applies, and a later one wins.
groups:
  - { match: "*", labels: { team: platform } }
  - { match: "billing-*", cluster: prod, maxLag: 2m, labels: { team: payments } }
  - { match: nightly-export, runsEvery: 24h }
  - { match: "console-consumer-*", ignore: true }

notify:
  - { url: "${env:ALERTMANAGER_URL}", format: alertmanager }
  - { url: "${env:PAYMENTS_HOOK}", format: slack, labels: { team: payments }, severity: error }
