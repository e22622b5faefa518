# Finds each dependency.
find_package(hwy 1.0.3 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
