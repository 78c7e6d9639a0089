"""Middleware for LangChain's `create_agent`."""

from .middleware import TidegateMiddleware

__all__ = ["TidegateMiddleware"]
