// What papilio and papilio-mpi do to their process as they start.
#pragma once

namespace papilio::cli {

/// Call it before anything opens a file, which would take the number of a closed standard stream, and with it
/// that stream's output.
void hold_closed_streams();

/// Makes a signal remove the unfinished output, and a fault in a mapped input a failure that names the file.
void handle_signals();

}  // namespace papilio::cli
