/* The functions of one precision. fftw3.h includes this file twice, each time with its own PAPILIO_FFTW,
 * which adds the prefix to a name, and its own real and complex types. */

typedef struct PAPILIO_FFTW(plan_s) * PAPILIO_FFTW(plan);
typedef enum papilio_fftw_r2r_kind PAPILIO_FFTW(r2r_kind);
typedef struct papilio_fftw_iodim PAPILIO_FFTW(iodim);
typedef struct papilio_fftw_iodim64 PAPILIO_FFTW(iodim64);

/* The basic planners, for one dense, row-major array. A spectrum of n reals is its first n/2+1 terms, along
 * the last axis. In place, each row of reals is padded to the size of those terms.
 *
 * No planner reads or writes the arrays. Each returns NULL for a wrong argument, or if memory runs out. */
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_dft_1d)(int n, PAPILIO_FFTW_COMPLEX* in, PAPILIO_FFTW_COMPLEX* out, int sign,
                          unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_dft_2d)(int n0, int n1, PAPILIO_FFTW_COMPLEX* in, PAPILIO_FFTW_COMPLEX* out, int sign,
                          unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_dft_3d)(int n0, int n1, int n2, PAPILIO_FFTW_COMPLEX* in, PAPILIO_FFTW_COMPLEX* out,
                          int sign, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_dft)(int rank, const int* n, PAPILIO_FFTW_COMPLEX* in, PAPILIO_FFTW_COMPLEX* out, int sign,
                       unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_dft_r2c_1d)(int n, PAPILIO_FFTW_REAL* in, PAPILIO_FFTW_COMPLEX* out, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_dft_r2c_2d)(int n0, int n1, PAPILIO_FFTW_REAL* in, PAPILIO_FFTW_COMPLEX* out,
                              unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_dft_r2c_3d)(int n0, int n1, int n2, PAPILIO_FFTW_REAL* in, PAPILIO_FFTW_COMPLEX* out,
                              unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_dft_r2c)(int rank, const int* n, PAPILIO_FFTW_REAL* in, PAPILIO_FFTW_COMPLEX* out,
                           unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_dft_c2r_1d)(int n, PAPILIO_FFTW_COMPLEX* in, PAPILIO_FFTW_REAL* out, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_dft_c2r_2d)(int n0, int n1, PAPILIO_FFTW_COMPLEX* in, PAPILIO_FFTW_REAL* out,
                              unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_dft_c2r_3d)(int n0, int n1, int n2, PAPILIO_FFTW_COMPLEX* in, PAPILIO_FFTW_REAL* out,
                              unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_dft_c2r)(int rank, const int* n, PAPILIO_FFTW_COMPLEX* in, PAPILIO_FFTW_REAL* out,
                           unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_r2r_1d)(int n, PAPILIO_FFTW_REAL* in, PAPILIO_FFTW_REAL* out, PAPILIO_FFTW(r2r_kind) kind,
                          unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_r2r_2d)(int n0, int n1, PAPILIO_FFTW_REAL* in, PAPILIO_FFTW_REAL* out,
                          PAPILIO_FFTW(r2r_kind) kind0, PAPILIO_FFTW(r2r_kind) kind1, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_r2r_3d)(int n0, int n1, int n2, PAPILIO_FFTW_REAL* in, PAPILIO_FFTW_REAL* out,
                          PAPILIO_FFTW(r2r_kind) kind0, PAPILIO_FFTW(r2r_kind) kind1,
                          PAPILIO_FFTW(r2r_kind) kind2, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_r2r)(int rank, const int* n, PAPILIO_FFTW_REAL* in, PAPILIO_FFTW_REAL* out,
                       const PAPILIO_FFTW(r2r_kind) * kinds, unsigned flags);

/* The advanced planners, for `howmany` arrays that start `dist` elements apart. Each is the corner of a
 * row-major array of shape `nembed`, whose elements are `stride` apart. A null `nembed` means the basic
 * planners' shape. */
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_many_dft)(int rank, const int* n, int howmany, PAPILIO_FFTW_COMPLEX* in, const int* inembed,
                            int istride, int idist, PAPILIO_FFTW_COMPLEX* out, const int* onembed,
                            int ostride, int odist, int sign, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_many_dft_r2c)(int rank, const int* n, int howmany, PAPILIO_FFTW_REAL* in,
                                const int* inembed, int istride, int idist, PAPILIO_FFTW_COMPLEX* out,
                                const int* onembed, int ostride, int odist, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_many_dft_c2r)(int rank, const int* n, int howmany, PAPILIO_FFTW_COMPLEX* in,
                                const int* inembed, int istride, int idist, PAPILIO_FFTW_REAL* out,
                                const int* onembed, int ostride, int odist, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_many_r2r)(int rank, const int* n, int howmany, PAPILIO_FFTW_REAL* in, const int* inembed,
                            int istride, int idist, PAPILIO_FFTW_REAL* out, const int* onembed, int ostride,
                            int odist, const PAPILIO_FFTW(r2r_kind) * kinds, unsigned flags);

/* The guru planners, for any strides. `dims` are transformed, and `howmany_dims` are a batch. With no `dims`,
 * the plan copies. Split arrays hold the real and the imaginary parts apart. A split complex transform is
 * forward; exchanging the two parts of both arrays gives the backward one. */
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_guru_dft)(int rank, const PAPILIO_FFTW(iodim) * dims, int howmany_rank,
                            const PAPILIO_FFTW(iodim) * howmany_dims, PAPILIO_FFTW_COMPLEX* in,
                            PAPILIO_FFTW_COMPLEX* out, int sign, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_guru_dft_r2c)(int rank, const PAPILIO_FFTW(iodim) * dims, int howmany_rank,
                                const PAPILIO_FFTW(iodim) * howmany_dims, PAPILIO_FFTW_REAL* in,
                                PAPILIO_FFTW_COMPLEX* out, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_guru_dft_c2r)(int rank, const PAPILIO_FFTW(iodim) * dims, int howmany_rank,
                                const PAPILIO_FFTW(iodim) * howmany_dims, PAPILIO_FFTW_COMPLEX* in,
                                PAPILIO_FFTW_REAL* out, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_guru_r2r)(int rank, const PAPILIO_FFTW(iodim) * dims, int howmany_rank,
                            const PAPILIO_FFTW(iodim) * howmany_dims, PAPILIO_FFTW_REAL* in,
                            PAPILIO_FFTW_REAL* out, const PAPILIO_FFTW(r2r_kind) * kinds, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_guru_split_dft)(int rank, const PAPILIO_FFTW(iodim) * dims, int howmany_rank,
                                  const PAPILIO_FFTW(iodim) * howmany_dims, PAPILIO_FFTW_REAL* ri,
                                  PAPILIO_FFTW_REAL* ii, PAPILIO_FFTW_REAL* ro, PAPILIO_FFTW_REAL* io,
                                  unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_guru_split_dft_r2c)(int rank, const PAPILIO_FFTW(iodim) * dims, int howmany_rank,
                                      const PAPILIO_FFTW(iodim) * howmany_dims, PAPILIO_FFTW_REAL* in,
                                      PAPILIO_FFTW_REAL* ro, PAPILIO_FFTW_REAL* io, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_guru_split_dft_c2r)(int rank, const PAPILIO_FFTW(iodim) * dims, int howmany_rank,
                                      const PAPILIO_FFTW(iodim) * howmany_dims, PAPILIO_FFTW_REAL* ri,
                                      PAPILIO_FFTW_REAL* ii, PAPILIO_FFTW_REAL* out, unsigned flags);

/* The same with 64-bit lengths and strides. */
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_guru64_dft)(int rank, const PAPILIO_FFTW(iodim64) * dims, int howmany_rank,
                              const PAPILIO_FFTW(iodim64) * howmany_dims, PAPILIO_FFTW_COMPLEX* in,
                              PAPILIO_FFTW_COMPLEX* out, int sign, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_guru64_dft_r2c)(int rank, const PAPILIO_FFTW(iodim64) * dims, int howmany_rank,
                                  const PAPILIO_FFTW(iodim64) * howmany_dims, PAPILIO_FFTW_REAL* in,
                                  PAPILIO_FFTW_COMPLEX* out, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_guru64_dft_c2r)(int rank, const PAPILIO_FFTW(iodim64) * dims, int howmany_rank,
                                  const PAPILIO_FFTW(iodim64) * howmany_dims, PAPILIO_FFTW_COMPLEX* in,
                                  PAPILIO_FFTW_REAL* out, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_guru64_r2r)(int rank, const PAPILIO_FFTW(iodim64) * dims, int howmany_rank,
                              const PAPILIO_FFTW(iodim64) * howmany_dims, PAPILIO_FFTW_REAL* in,
                              PAPILIO_FFTW_REAL* out, const PAPILIO_FFTW(r2r_kind) * kinds, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_guru64_split_dft)(int rank, const PAPILIO_FFTW(iodim64) * dims, int howmany_rank,
                                    const PAPILIO_FFTW(iodim64) * howmany_dims, PAPILIO_FFTW_REAL* ri,
                                    PAPILIO_FFTW_REAL* ii, PAPILIO_FFTW_REAL* ro, PAPILIO_FFTW_REAL* io,
                                    unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_guru64_split_dft_r2c)(int rank, const PAPILIO_FFTW(iodim64) * dims, int howmany_rank,
                                        const PAPILIO_FFTW(iodim64) * howmany_dims, PAPILIO_FFTW_REAL* in,
                                        PAPILIO_FFTW_REAL* ro, PAPILIO_FFTW_REAL* io, unsigned flags);
PAPILIO_FFTW(plan)
PAPILIO_FFTW(plan_guru64_split_dft_c2r)(int rank, const PAPILIO_FFTW(iodim64) * dims, int howmany_rank,
                                        const PAPILIO_FFTW(iodim64) * howmany_dims, PAPILIO_FFTW_REAL* ri,
                                        PAPILIO_FFTW_REAL* ii, PAPILIO_FFTW_REAL* out, unsigned flags);

/* Run a plan on the arrays that it was made with, or on others of the same strides. Any number of threads may
 * run one plan at once. A run that cannot be done prints the reason, and aborts the program. */
void PAPILIO_FFTW(execute)(PAPILIO_FFTW(plan) plan);
void PAPILIO_FFTW(execute_dft)(PAPILIO_FFTW(plan) plan, PAPILIO_FFTW_COMPLEX* in, PAPILIO_FFTW_COMPLEX* out);
void PAPILIO_FFTW(execute_dft_r2c)(PAPILIO_FFTW(plan) plan, PAPILIO_FFTW_REAL* in, PAPILIO_FFTW_COMPLEX* out);
void PAPILIO_FFTW(execute_dft_c2r)(PAPILIO_FFTW(plan) plan, PAPILIO_FFTW_COMPLEX* in, PAPILIO_FFTW_REAL* out);
void PAPILIO_FFTW(execute_r2r)(PAPILIO_FFTW(plan) plan, PAPILIO_FFTW_REAL* in, PAPILIO_FFTW_REAL* out);
void PAPILIO_FFTW(execute_split_dft)(PAPILIO_FFTW(plan) plan, PAPILIO_FFTW_REAL* ri, PAPILIO_FFTW_REAL* ii,
                                     PAPILIO_FFTW_REAL* ro, PAPILIO_FFTW_REAL* io);
void PAPILIO_FFTW(execute_split_dft_r2c)(PAPILIO_FFTW(plan) plan, PAPILIO_FFTW_REAL* in,
                                         PAPILIO_FFTW_REAL* ro, PAPILIO_FFTW_REAL* io);
void PAPILIO_FFTW(execute_split_dft_c2r)(PAPILIO_FFTW(plan) plan, PAPILIO_FFTW_REAL* ri,
                                         PAPILIO_FFTW_REAL* ii, PAPILIO_FFTW_REAL* out);

/* A copy shares all with its original, and each is destroyed once. Both functions take NULL. */
PAPILIO_FFTW(plan) PAPILIO_FFTW(copy_plan)(PAPILIO_FFTW(plan) plan);
void PAPILIO_FFTW(destroy_plan)(PAPILIO_FFTW(plan) plan);

/* The steps of a plan, for people to read. Give the string to free(). */
void PAPILIO_FFTW(print_plan)(PAPILIO_FFTW(plan) plan);
void PAPILIO_FFTW(fprint_plan)(PAPILIO_FFTW(plan) plan, FILE* file);
char* PAPILIO_FFTW(sprint_plan)(PAPILIO_FFTW(plan) plan);

/* The customary count of operations, which is 5 n log2(n) for a complex transform of n points and half of
 * that for a real one. Both costs are that count. None is measured. */
void PAPILIO_FFTW(flops)(PAPILIO_FFTW(plan) plan, double* additions, double* multiplications, double* fused);
double PAPILIO_FFTW(cost)(PAPILIO_FFTW(plan) plan);
double PAPILIO_FFTW(estimate_cost)(PAPILIO_FFTW(plan) plan);

/* Memory that is aligned to 64 bytes, or NULL. The alignment of an array is its address modulo 16. */
void* PAPILIO_FFTW(malloc)(size_t bytes);
PAPILIO_FFTW_REAL* PAPILIO_FFTW(alloc_real)(size_t count);
PAPILIO_FFTW_COMPLEX* PAPILIO_FFTW(alloc_complex)(size_t count);
void PAPILIO_FFTW(free)(void* memory);
int PAPILIO_FFTW(alignment_of)(PAPILIO_FFTW_REAL* array);

/* A plan runs on as many threads as were set when it was made, by default one. The planners are always safe
 * to call from many threads. A `parallel_loop` takes the place of the library's threads: it must call `work`
 * on each of the `count` jobs, which lie `job_bytes` apart, and return when all have ended. */
int PAPILIO_FFTW(init_threads)(void);
void PAPILIO_FFTW(plan_with_nthreads)(int threads);
int PAPILIO_FFTW(planner_nthreads)(void);
void PAPILIO_FFTW(make_planner_thread_safe)(void);
void PAPILIO_FFTW(threads_set_callback)(void (*parallel_loop)(void* (*work)(char*), char* jobs,
                                                              size_t job_bytes, int count, void* data),
                                        void* data);

/* Wisdom changes no plan. What is imported is kept, and exported again. An import returns 1 if its text has
 * the form of wisdom for this precision, and else 0. Give an exported string to free(). */
typedef int (*PAPILIO_FFTW(read_char_func))(void* data);
typedef void (*PAPILIO_FFTW(write_char_func))(char letter, void* data);
int PAPILIO_FFTW(import_wisdom)(PAPILIO_FFTW(read_char_func) read_char, void* data);
int PAPILIO_FFTW(import_wisdom_from_file)(FILE* file);
int PAPILIO_FFTW(import_wisdom_from_filename)(const char* path);
int PAPILIO_FFTW(import_wisdom_from_string)(const char* text);
int PAPILIO_FFTW(import_system_wisdom)(void);
void PAPILIO_FFTW(export_wisdom)(PAPILIO_FFTW(write_char_func) write_char, void* data);
void PAPILIO_FFTW(export_wisdom_to_file)(FILE* file);
int PAPILIO_FFTW(export_wisdom_to_filename)(const char* path);
char* PAPILIO_FFTW(export_wisdom_to_string)(void);
void PAPILIO_FFTW(forget_wisdom)(void);

/* Planning times nothing, so it has no use for a limit. */
void PAPILIO_FFTW(set_timelimit)(double seconds);

/* Both forget the wisdom, and go back to one thread. Plans stay valid. */
void PAPILIO_FFTW(cleanup)(void);
void PAPILIO_FFTW(cleanup_threads)(void);

/* The version of the interface, the compiler, and an empty string. */
extern const char PAPILIO_FFTW(version)[];
extern const char PAPILIO_FFTW(cc)[];
extern const char PAPILIO_FFTW(codelet_optim)[];

#undef PAPILIO_FFTW
#undef PAPILIO_FFTW_REAL
#undef PAPILIO_FFTW_COMPLEX
