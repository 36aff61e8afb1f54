global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  # A service's name gives the address of each of its replicas.
  - job_name: analyse
    dns_sd_configs: [{names: [analyse], type: A, port: 9310}]
  - job_name: cluster
    dns_sd_configs: [{names: [cluster], type: A, port: 9310}]
  - job_name: enrich
    dns_sd_configs: [{names: [enrich], type: A, port: 9310}]
  - job_name: api
    dns_sd_configs: [{names: [api], type: A, port: 8000}]
    authorization: {credentials_file: /prometheus/read-token}
