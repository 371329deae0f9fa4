# Writes OUTPUT, a C table that holds the text of each of FILES (paths below ROOT).
set(arrays "")
set(rows "")
set(index 0)
foreach(path IN LISTS FILES)
  file(READ "${ROOT}/${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  string(APPEND arrays "static const unsigned char text${index}[] = {${bytes}0};\n")
  string(APPEND rows "    {\"${path}\", (const char *)text${index}},\n")
  math(EXPR index "${index} + 1")
endforeach()
file(WRITE "${OUTPUT}" "#include \"base/embedded.h\"\n${arrays}"
  "const axn_embedded_file axn_embedded_files[] = {\n${rows}    {0, 0}};\n")
