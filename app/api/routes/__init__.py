"""The routes, one module for each part of the interface."""

from app.api.routes import catalogue, imports, lists, operations, predictions, ratings, users

ROUTERS = [
    module.routes for module in (ratings, lists, predictions, users, catalogue, imports, operations)
]
