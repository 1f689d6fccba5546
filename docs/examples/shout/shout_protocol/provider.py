from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route


class Shouter:
    """Answers each text with the same text in capitals."""

    async def shout(self, text):
        return text.upper()

    def http_app(self):
        async def endpoint(request):
            return PlainTextResponse(await self.shout((await request.body()).decode()))

        return Starlette(routes=[Route("/", endpoint, methods=["POST"])])
