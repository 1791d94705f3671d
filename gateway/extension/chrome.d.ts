/** The browser's interface for extensions. */
declare const chrome: any;
