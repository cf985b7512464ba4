# A club's forecast with no server. `sondecast init --github-pages` writes this file, and puts a wheel
# of Sondecast in .github. To install from elsewhere, set the repository variable SONDECAST_SOURCE
# to git+https://HOST/PATH@COMMIT.
#
# The forecasts are committed to docs/data on the default branch, so pull before you push. The site
# goes to the branch gh-pages. After the first run, choose that branch under Settings, Pages.
name: Forecast

on:
  schedule:
    # Away from the top of the hour, when GitHub's queue is longest.
    - cron: "7,37 * * * *"
  push:
    branches: [main, master]
  workflow_dispatch:

permissions:
  contents: write
  pages: write

concurrency:
  group: forecast
  cancel-in-progress: false

env:
  GH_TOKEN: ${{ github.token }}
  SONDECAST_SOURCE: ${{ vars.SONDECAST_SOURCE }}
  NUMBA_CACHE_DIR: state/kernels

jobs:
  forecast:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
        with:
          sparse-checkout-cone-mode: false
          sparse-checkout: |
            /*
            !/docs/data
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: |
          pip wheel --quiet --no-deps --wheel-dir dist ${SONDECAST_SOURCE:-.github/sondecast-*.whl}
          wheel=$(echo dist/sondecast-*.whl)
          unzip -p "$wheel" sondecast/constraints.txt > dist/constraints.txt
          pip install --quiet --constraint dist/constraints.txt "${wheel}[alerts]"
          gh auth setup-git

      # Nothing published depends on this cache. It holds ECCC's request count, the hosts' speeds,
      # the compiled decoders, the hours of a build that did not finish, what alerts have told, and
      # the soaring map, which would otherwise be fetched again.
      - uses: actions/cache/restore@v4
        with:
          path: |
            state/*
            !state/git
            !state/site
            data/thermals
          key: state-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: state-

      - name: Say where to publish, and where the links in alerts and calendars lead
        run: |
          if ! grep -Eq '^ *(web\.)?address *=' sondecast.toml; then
            owner=${GITHUB_REPOSITORY%/*} name=${GITHUB_REPOSITORY#*/}
            site=https://$owner.github.io/$name/
            if [ "${name,,}" = "${owner,,}.github.io" ]; then site=https://$name/; fi
            if grep -q '^\[web]' sondecast.toml; then
              sed -i "/^\[web]/a address = \"$site\"" sondecast.toml
            else
              sed -i "1i web.address = \"$site\"" sondecast.toml
            fi
          fi
          printf '\n[publish]\nto = "%s"\nfolder = "docs/data"\nsite = true\n' \
            "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" >> sondecast.toml
      - name: Measure the ground at new launches
        timeout-minutes: 20
        continue-on-error: true
        run: sondecast terrain
      - name: Build
        run: sondecast build --deadline 5400
      - name: Publish the site and the models that finished, even if another failed
        id: publish
        if: ${{ !cancelled() }}
        shell: bash
        run: |
          sondecast publish | tee publish.log
          if grep -q '^Published' publish.log; then echo changed=true >> "$GITHUB_OUTPUT"; fi

      # A push with the workflow's token starts no Pages build.
      - name: Ask GitHub Pages to serve it
        if: ${{ !cancelled() && steps.publish.outputs.changed }}
        run: |
          gh api --method POST "repos/$GITHUB_REPOSITORY/pages/builds" ||
            echo "::warning::Choose the branch gh-pages under Settings, Pages, to serve the site."

      # For [[alerts]] with to = "$ALERTS_TO", which is a secret of the repository.
      - name: Tell people when to go
        if: ${{ !cancelled() }}
        env:
          ALERTS_TO: ${{ secrets.ALERTS_TO }}
        run: if grep -q '^\[\[alerts' sondecast.toml; then sondecast alerts; fi

      - uses: actions/cache/save@v4
        if: ${{ always() }}
        with:
          path: |
            state/*
            !state/git
            !state/site
            data/thermals
          key: state-${{ github.run_id }}-${{ github.run_attempt }}
