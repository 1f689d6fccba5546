"""The browser lane: headless Chromium's own WebMCP, driven through Playwright."""
