name: tensormod
description: Find layout bugs and outdated uses of PyTorch and Caffe2
inputs:
  args:
    description: The command line. Quotes group words; nothing is expanded.
    default: check --format github
  wheel:
    description: A wheel to install, as pip names it. Without one, this revision is built and cached.
    default: ""
  output:
    description: A file to write the report to, in place of the log
    default: ""
  working-directory:
    description: Where to run
    default: .
runs:
  using: composite
  steps:
    - id: source
      if: inputs.wheel == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        sum=$({ cat /etc/os-release; find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 cat; } | sha256sum)
        echo "sum=${sum%% *}" >>"$GITHUB_OUTPUT"
    - id: cache
      if: inputs.wheel == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/tensormod
        key: tensormod-${{ runner.arch }}-${{ steps.source.outputs.sum }}
    - name: Install tensormod
      shell: bash
      env:
        WHEEL: ${{ inputs.wheel }}
      run: |
        prefix=$RUNNER_TEMP/tensormod
        if [[ $WHEEL ]]; then
          python3 -m venv "$prefix"
          "$prefix/bin/pip" install --quiet -- "$WHEEL"
        elif [[ ! -x $prefix/bin/tensormod ]]; then
          as_root=()
          ((EUID == 0)) || as_root=(sudo)
          "${as_root[@]}" apt-get update -qq
          "${as_root[@]}" apt-get install -qq -y --no-install-recommends libjansson-dev libyaml-dev \
            libstb-dev uthash-dev libxxhash-dev libdlpack-dev libclang-dev
          cmake -S "$GITHUB_ACTION_PATH" -B "$prefix-build" --log-level=WARNING
          cmake --build "$prefix-build" --parallel "$(nproc)"
          cmake --install "$prefix-build" --prefix "$prefix" --strip
        fi
        # A folder of its own, so that later steps get tensormod but keep their Python.
        mkdir -p "$prefix-path"
        ln -sf "$prefix/bin/tensormod" "$prefix-path"
        echo "$prefix-path" >>"$GITHUB_PATH"
    # Saved here: at the end of the job it would be skipped whenever findings fail the job.
    - if: inputs.wheel == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/tensormod
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - name: Run tensormod
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
        OUTPUT: ${{ inputs.output }}
      run: |
        words=$(xargs -r printf '%s\n' <<<"$ARGS")
        mapfile -t args <<<"$words"
        [[ -z $OUTPUT ]] || exec >"$OUTPUT"
        tensormod "${args[@]}"
