# Copy to .github/workflows/. Wireproof is on no package registry, so set the repository variable
# WIREPROOF_SOURCE to where your copy is: a git+https:// URL with a pinned commit, or a wheel.
name: Conformance
on: [push, pull_request]
permissions:
  contents: read
jobs:
  wireproof:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      - name: Install Wireproof and the provider
        run: pip install "$WIREPROOF_SOURCE" .
        env:
          WIREPROOF_SOURCE: ${{ vars.WIREPROOF_SOURCE }}
      - name: Check the provider
        run: wireproof run --target provider --report reports/report.md --report reports/report.html --report reports/junit.xml
        env:
          PROVIDER_TOKEN: ${{ secrets.PROVIDER_TOKEN }}
      - name: Write the summary
        if: ${{ !cancelled() }}
        run: cat reports/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: wireproof
          path: reports
