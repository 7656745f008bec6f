# Servers for the sample's redis and postgres profiles.
services:
  redis:
    image: redis:7
    command: redis-server --appendonly yes --maxmemory-policy noeviction
    ports: ["127.0.0.1:6379:6379"]
  postgres:
    image: postgres:15
    environment:
      POSTGRES_PASSWORD: shop
    ports: ["127.0.0.1:5432:5432"]
