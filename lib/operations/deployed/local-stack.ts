/** What `dev` deploys. It stands alone, so that a command can name it in its help without loading the SDK. */
export const LOCAL_STACK = 'Dev';
