/* What MPI 4.1 and 5 let a program ask about its hardware and its ABI. */
#include "rank/mpi/comm/comm.h"
#include "rank/mpi/core/binding.h"

typedef struct {
    char key[32], value[8];
} fact_t;

static int give(const fact_t *facts, size_t count, info_handle_t *info)
{
    TRY(impl_Info_create(info));
    for (size_t i = 0; i < count; i++)
        TRY(impl_Info_set(*info, facts[i].key, facts[i].value));
    return SIM_SUCCESS;
}

int impl_Get_hw_resource_info(info_handle_t *info)
{
    return give(&(fact_t){HOST_RESOURCE, "true"}, 1, info);
}

int impl_Abi_get_info(info_handle_t *info)
{
    static const fact_t sizes[] = {{"mpi_aint_size", "8"}, {"mpi_count_size", "8"}, {"mpi_offset_size", "8"}};
    return give(sizes, sizeof sizes / sizeof *sizes, info);
}

/* They are gfortran's defaults, like the predefined datatypes. A type that cannot be reduced counts as unsupported. */
int impl_Abi_get_fortran_info(info_handle_t *info)
{
    static const fact_t types[] = {{"mpi_logical_size", "4"},
                                   {"mpi_integer_size", "4"},
                                   {"mpi_real_size", "4"},
                                   {"mpi_double_precision_size", "8"},
                                   {"mpi_logical1_supported", "true"},
                                   {"mpi_logical2_supported", "true"},
                                   {"mpi_logical4_supported", "true"},
                                   {"mpi_logical8_supported", "true"},
                                   {"mpi_logical16_supported", "false"},
                                   {"mpi_integer1_supported", "true"},
                                   {"mpi_integer2_supported", "true"},
                                   {"mpi_integer4_supported", "true"},
                                   {"mpi_integer8_supported", "true"},
                                   {"mpi_integer16_supported", "false"},
                                   {"mpi_real2_supported", "false"},
                                   {"mpi_real4_supported", "true"},
                                   {"mpi_real8_supported", "true"},
                                   {"mpi_real16_supported", "true"},
                                   {"mpi_complex4_supported", "false"},
                                   {"mpi_complex8_supported", "true"},
                                   {"mpi_complex16_supported", "true"},
                                   {"mpi_complex32_supported", "true"},
                                   {"mpi_double_complex_supported", "true"}};
    return give(types, sizeof types / sizeof *types, info);
}

int impl_Abi_set_fortran_info(info_handle_t info)
{
    (void)info;
    return fail(SIM_ERR_ABI, "the sizes of Fortran's types are already set");
}

int impl_Abi_get_fortran_booleans(int size, void *true_value, void *false_value, int *is_set)
{
    REQUIRE_POINTER(true_value);
    REQUIRE_POINTER(false_value);
    REQUIRE_POINTER(is_set);
    if (size != sizeof(int32_t))
        return fail(SIM_ERR_ABI, "a LOGICAL has 4 bytes, not %d", size);
    *(int32_t *)true_value = 1;
    *(int32_t *)false_value = 0;
    *is_set = true;
    return SIM_SUCCESS;
}

int impl_Abi_set_fortran_booleans(int size, void *true_value, void *false_value)
{
    (void)size, (void)true_value, (void)false_value;
    return fail(SIM_ERR_ABI, "the values of a LOGICAL are already set");
}
