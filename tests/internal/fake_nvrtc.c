// Stands for an NVRTC of version MAJOR.0 that compiles nothing, for sm_OLDEST and sm_90.

// NOLINTBEGIN(readability-identifier-naming): these are NVRTC's names.
int nvrtcVersion(int* major, int* minor) {
  *major = MAJOR;
  *minor = 0;
  return 0;
}

int nvrtcGetNumSupportedArchs(int* count) {
  *count = 2;
  return 0;
}

int nvrtcGetSupportedArchs(int* architectures) {
  architectures[0] = OLDEST;
  architectures[1] = 90;
  return 0;
}

void nvrtcGetErrorString(void) {}
void nvrtcCreateProgram(void) {}
void nvrtcDestroyProgram(void) {}
void nvrtcAddNameExpression(void) {}
void nvrtcCompileProgram(void) {}
void nvrtcGetProgramLogSize(void) {}
void nvrtcGetProgramLog(void) {}
void nvrtcGetLoweredName(void) {}
void nvrtcGetCUBINSize(void) {}
void nvrtcGetCUBIN(void) {}
// NOLINTEND(readability-identifier-naming)
