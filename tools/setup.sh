# shellcheck shell=bash
# Installs what ./dev needs: Debian packages, and Python environments outside the checkout.

environments=${XDG_CACHE_HOME:-$HOME/.cache}/recwire

# need_packages LIST...: installs what tools/packages/LIST.txt names and the system lacks.
need_packages() {
  local list package wanted=() missing=() sudo=()
  for list; do
    mapfile -t -O "${#wanted[@]}" wanted < <(grep -v '^#' "tools/packages/$list.txt")
  done

  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. If the build fails, install its equivalents of:" >&2
    echo "  ${wanted[*]}" >&2
    return
  fi

  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  ((EUID == 0)) || sudo=(sudo)
  echo "Installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}" >&2
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# need_python_environment NAME: makes $environments/NAME hold exactly tools/requirements/NAME.txt.
# Those files pin indirect dependencies too, because TorchRec's own list asks for CUDA's FBGEMM.
need_python_environment() {
  local folder=$environments/$1 requirements=tools/requirements/$1.txt
  cmp -s "$requirements" "$folder/requirements.txt" && return

  need_packages python
  echo "Installing $requirements into $folder" >&2
  "$(PATH=/usr/bin:$PATH command -v python3)" -m venv "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check --no-deps -r "$requirements" >&2
  cp "$requirements" "$folder/requirements.txt"
}

# need_onnxruntime: puts ONNX Runtime's C header and library in $environments/onnxruntime. Debian 12
# has neither, so this fails, and says why, where micromamba cannot fetch them.
need_onnxruntime() {
  local folder=$environments/onnxruntime package='onnxruntime-cpp=1.24.2=*cpu'
  [[ -f $folder/package.txt && $(<"$folder/package.txt") == "$package" ]] && return

  if command -v micromamba >/dev/null; then
    echo "Installing $package into $folder" >&2
    micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge \
      "$package" >&2 && echo "$package" >"$folder/package.txt" && return
  fi
  echo "micromamba is missing, or cannot fetch $package." \
    "librecwire-onnx is built only if the system has ONNX Runtime's header." >&2
  return 1
}

# need_bare_debian: installs Debian 12 with nothing but Python in $environments/bare-debian.
need_bare_debian() {
  local folder=$environments/bare-debian sudo=()
  [[ ! -f $folder.done ]] || return 0

  need_packages bare-debian
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing a bare Debian with ${sudo[*]:+sudo }debootstrap into $folder" >&2
  "${sudo[@]}" rm -rf --one-file-system "$folder"
  "${sudo[@]}" debootstrap --variant=minbase --include=python3-venv bookworm "$folder" |
    sed '/^I: /d' >&2
  touch "$folder.done"
}

# need_arm_libraries: unpacks arm64 packages into $environments/arm64. Apt gets a state of its own,
# so that the system gains no second architecture.
need_arm_libraries() {
  local folder=$environments/arm64 list=tools/packages/arm-libraries.txt packages package
  cmp -s "$list" "$folder/packages.txt" && return

  echo "Unpacking $list into $folder" >&2
  mapfile -t packages < <(grep -v '^#' "$list")
  mkdir -p "$folder/apt/lists/partial"
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "APT::Sandbox::User=$(id -un)" -o "Dir::State=$folder/apt" -o "Dir::Cache=$folder/apt"
    -o Dir::State::status=/dev/null)
  (cd "$folder/apt" && "${apt[@]}" update && "${apt[@]}" download "${packages[@]}") >&2
  for package in "$folder"/apt/*.deb; do
    dpkg-deb --extract "$package" "$folder"
  done
  # zlib is in /lib, and the linker's name for it is an absolute link that would leave the folder.
  cp -a "$folder/lib/." "$folder/usr/lib"
  ln -sf libz.so.1 "$folder/usr/lib/aarch64-linux-gnu/libz.so"
  rm -r "${folder:?}"/{apt,lib}
  printf "[constants]\nlibraries = '%s'\n" "$folder" >"$folder/place.ini"
  cp "$list" "$folder/packages.txt"
}
