apiVersion: 1
providers:
  - name: Story Forest
    type: file
    options: {path: /etc/grafana/dashboards}
