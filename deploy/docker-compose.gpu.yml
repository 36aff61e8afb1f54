# docker compose -f docker-compose.yml -f deploy/docker-compose.gpu.yml up -d --build
services:
  analyse:
    build:
      target: cuda
    environment:
      STORYFOREST_DEVICE: cuda
      STORYFOREST_BATCH_SIZE: "1024"
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
