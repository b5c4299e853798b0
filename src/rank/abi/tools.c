/* The MPI_T interface, with no variables, categories or events. It is compiled once for each ABI. */
#include ABI_HEADER

/* A session of performance variables can hold nothing, so one stands for all. */
#define PVAR_SESSION ((void *)&abi)

int tool_refuse(int code)
{
    return *core.binding_tool_users() ? code : MPI_T_ERR_NOT_INITIALIZED;
}

int tool_count(int *count)
{
    TRY(tool_refuse(count ? MPI_SUCCESS : MPI_T_ERR_INVALID));
    *count = 0;
    return MPI_SUCCESS;
}

int tool_use_pvar(const void *session, const void *handle, bool takes_all)
{
    if (session != PVAR_SESSION)
        return tool_refuse(MPI_T_ERR_INVALID_SESSION);
    return tool_refuse(takes_all && (intptr_t)handle == ALL_PVAR_HANDLES ? MPI_SUCCESS : MPI_T_ERR_INVALID_HANDLE);
}

int own_T_init_thread(int required, int *provided)
{
    if (!provided || !is_constant(thread_level_to_core(required)))
        return MPI_T_ERR_INVALID;
    ++*core.binding_tool_users();
    *provided = required;
    return MPI_SUCCESS;
}

int own_T_finalize(void)
{
    TRY(tool_refuse(MPI_SUCCESS));
    --*core.binding_tool_users();
    return MPI_SUCCESS;
}

int own_T_pvar_session_create(void **session)
{
    TRY(tool_refuse(session ? MPI_SUCCESS : MPI_T_ERR_INVALID));
    *session = PVAR_SESSION;
    return MPI_SUCCESS;
}

int own_T_pvar_session_free(void **session)
{
    TRY(tool_refuse(session && *session == PVAR_SESSION ? MPI_SUCCESS : MPI_T_ERR_INVALID_SESSION));
    *session = NULL;
    return MPI_SUCCESS;
}
