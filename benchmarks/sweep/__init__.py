"""Every RPC method, model tool and command, timed on a small profile and on the large one."""
