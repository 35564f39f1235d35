# Fails unless PAGE holds the whole text of EXAMPLE, so that what it shows is known to compile.
file(READ ${PAGE} page)
file(READ ${EXAMPLE} example)
string(FIND "${page}" "${example}" position)
if(position EQUAL -1)
  message(FATAL_ERROR "${PAGE} no longer shows ${EXAMPLE} as it is")
endif()
